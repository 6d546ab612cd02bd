// Drawing the server's grids ({ width, height, values }) over a picture.

const SIDE = 1200;

/** Hatch where the doubt (0 to 100) is high, in black and white, which cannot pass for the picture's colour. */
export function drawDoubt(canvas, grid) {
  const pen = blank(canvas, grid);
  for (let x = -SIDE; x < SIDE; x += 15) {
    pen.moveTo(x, SIDE);
    pen.lineTo(x + SIDE, 0);
  }
  Object.assign(pen, { strokeStyle: "#0008", lineWidth: 4 }).stroke();
  Object.assign(pen, { strokeStyle: "#fffd", lineWidth: 1.5 }).stroke();
  pen.globalCompositeOperation = "destination-in";
  pen.drawImage(
    mask(grid, (doubt) => (doubt - 60) / 10),
    0,
    0,
    canvas.width,
    canvas.height,
  );
}

/** Dim all but one object. */
export function drawSpotlight(canvas, grid, label) {
  const dimming = mask(grid, (each) => (each === label ? 0 : 0.7));
  blank(canvas, grid).drawImage(dimming, 0, 0, canvas.width, canvas.height);
}

function blank(canvas, { width, height }) {
  const scale = SIDE / Math.max(width, height);
  return Object.assign(canvas, {
    width: Math.ceil(width * scale),
    height: Math.ceil(height * scale),
  }).getContext("2d");
}

/** Black, with each cell as opaque (0 to 1) as `opacity` says for its value. */
function mask({ width, height, values }, opacity) {
  const pixels = new ImageData(width, height);
  values.forEach((value, index) => (pixels.data[4 * index + 3] = 255 * opacity(value)));
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}
