"""The local studio in the browser. `retint.studio.server.Studio` runs it."""
