// Drawing a box round an object in an example, with the mouse or the arrow keys.

import { keyframeAddress, mediaAddress } from "./api.js";
import { openDialog } from "./dialog.js";
import { arrowKeys, button, el, follow, handleKey } from "./dom.js";
import { clamp } from "./format.js";
import { shotAt, shotNamed, shotsOf, videoNamed } from "./shots.js";

const SMALLEST = 0.02;

async function source(example) {
  if (example.upload) return { src: mediaAddress("upload", { upload: example.upload }) };
  if (example.shot) {
    const shot = await shotNamed(example.shot);
    return { src: keyframeAddress(shot, example.time), video: await videoNamed(shot.video) };
  }
  const video = await videoNamed(example.video);
  if (video.path) return { src: mediaAddress("frame", { video: video.name, time: example.time }), video };
  const shots = await shotsOf(video.name);
  return { src: keyframeAddress(shots[shotAt(shots, example.time)], example.time), video };
}

/** An example's picture with its box outlined. `size` is in the pixels that boxes are given in. */
export async function boxedPicture(example) {
  const { src, video } = await source(example);
  const image = el("img", { src, alt: "", draggable: false });
  await image.decode().catch(() => Promise.reject(new Error("That example has no picture.")));
  const size = video ? [video.width, video.height] : [image.naturalWidth, image.naturalHeight];
  const outline = el("span.outline");
  const node = el("span.boxed", image, outline);
  node.style.setProperty("--shape", size[0] / size[1]);
  const show = (box) => {
    outline.hidden = !box;
    ["left", "top", "width", "height"].forEach((side, at) => (outline.style[side] = `${box?.[at] * 100}%`));
  };
  const box = example.box?.map((value, at) => value / size[at % 2]);
  show(box);
  return { node, size, box, show };
}

/** `use` gets the example with its new box, or with none. */
export async function drawBox(example, use) {
  let { node, size, box, show } = await boxedPicture(example);
  const finish = (chosen) => {
    dialog.close();
    use({
      ...example,
      box: chosen?.map((value, at) => Math.max(at >> 1, Math.round(value * size[at % 2]))) ?? null,
    });
  };
  const set = (next) => show((box = next));

  node.onpointerdown = (press) => {
    const area = node.getBoundingClientRect();
    const at = (dx, dy) => [
      clamp((press.clientX + dx - area.left) / area.width, 0, 1),
      clamp((press.clientY + dy - area.top) / area.height, 0, 1),
    ];
    follow(press, (dx, dy) => {
      const [[x0, y0], [x1, y1]] = [at(0, 0), at(dx, dy)];
      set([Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)]);
    });
  };
  node.onkeydown = (event) => {
    const step = (dx, dy) => {
      if (!box) return set([0.3, 0.3, 0.4, 0.4]);
      const [x, y, w, h] = box;
      [dx, dy] = [dx * SMALLEST, dy * SMALLEST];
      if (event.shiftKey) set([x, y, clamp(w + dx, SMALLEST, 1 - x), clamp(h + dy, SMALLEST, 1 - y)]);
      else set([clamp(x + dx, 0, 1 - w), clamp(y + dy, 0, 1 - h), w, h]);
    };
    handleKey(event, { ...arrowKeys(step), Enter: () => finish(box) });
  };
  Object.assign(node, { tabIndex: 0, role: "application", ariaLabel: "The example's picture" });
  const dialog = openDialog(
    "box",
    "Draw a box round the object",
    node,
    el(
      "footer.row",
      el("span.quiet", "Drag across it, or move the box with the arrow keys and size it with Shift."),
      button("Whole picture", () => finish(null)),
      button("Search", () => finish(box), { kind: "primary", symbol: "search" }),
    ),
  );
  node.focus();
}
