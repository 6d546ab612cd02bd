"""Retint's nodes for ComfyUI. Copy or link this folder into ComfyUI's custom_nodes."""

from .nodes import NODES

NODE_CLASS_MAPPINGS = {f"Retint{node.__name__}": node for node in NODES}
NODE_DISPLAY_NAME_MAPPINGS = {f"Retint{node.__name__}": f"Retint: {node.TITLE}" for node in NODES}
