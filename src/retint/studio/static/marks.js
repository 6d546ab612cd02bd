// How a photo's marks look, and which one lies at a place. Marks are hints and recoloured objects.

import { svgElement } from "./dom.js";

const POINT_SIZE = 0.012; // as a share of the photo's longer side, like every size here
const RIM = 0.004;
const pen = new OffscreenCanvas(1, 1).getContext("2d");

export const newMark = (kind, color, place, size = POINT_SIZE) => ({
  kind,
  id: crypto.randomUUID(),
  color,
  size,
  points: [place],
});

/** SVG shapes, each with a white rim that sets it off from the colour that it spreads. */
export function shapesOf(marks, photo) {
  return marks.flatMap((mark) => {
    const d = pathOf(mark, photo);
    const shape = (color, size, fill) =>
      svgElement("path", { d, fill, stroke: color, "stroke-width": size * longSide(photo), "fill-rule": "evenodd" });
    return [
      shape("#fff", sizeOf(mark) + RIM, "none"),
      shape(mark.color, sizeOf(mark), mark.outlines ? mark.color : "none"),
    ];
  });
}

/** The outline of an object, black and white so that it shows on any colour. */
export function outlineShapes(outlines, photo) {
  const d = pathOf({ outlines }, photo);
  return (d ? ["outline-shadow", "outline"] : []).map((name) => svgElement("path", { d, class: name }));
}

/** The topmost mark within `slack` (a share of the photo's width) of a place. */
export function markAt(marks, photo, [across, down], slack) {
  const [x, y] = [across * photo.width, down * photo.height];
  return marks.findLast((mark) => {
    const path = new Path2D(pathOf(mark, photo));
    const lineWidth = sizeOf(mark) * longSide(photo) + 2 * slack * photo.width;
    Object.assign(pen, { lineWidth, lineCap: "round", lineJoin: "round" });
    return pen.isPointInStroke(path, x, y) || (mark.outlines && pen.isPointInPath(path, x, y, "evenodd"));
  });
}

function pathOf({ points, outlines }, { width, height }) {
  // The tiny first step gives a single point a length, without which a canvas finds nothing there.
  const line = (places) => {
    const [first, ...rest] = places.map(([across, down]) => `${across * width} ${down * height}`);
    return `M${first}h0.01${rest.map((point) => `L${point}`).join("")}`;
  };
  return outlines ? outlines.map((outline) => `${line(outline)}Z`).join("") : line(points);
}

const sizeOf = (mark) => (mark.outlines ? RIM / 2 : (mark.size ?? POINT_SIZE));

const longSide = (photo) => Math.max(photo.width, photo.height);
