// Line icons on a grid of 20 by 20.

const PATHS = {
  add: "M10 4v12M4 10h12",
  box: "M3 7V4h4M13 4h4v3M17 13v3h-4M7 16H3v-3",
  check: "M4 10.5l4 4 8-9",
  close: "M5 5l10 10M15 5L5 15",
  down: "M6 8l4 4 4-4",
  export: "M10 3v9M6.5 9l3.5 3.5L13.5 9M4 14v2.5h12V14",
  full: "M12 4h4v4M8 16H4v-4M16 4l-4.5 4.5M4 16l4.5-4.5",
  graph:
    "M3 6a2 2 0 104 0 2 2 0 10-4 0M13 6a2 2 0 104 0 2 2 0 10-4 0M8 15a2 2 0 104 0 2 2 0 10-4 0M7 6h6M6 8l3 5M14 8l-3 5",
  grid: "M3 4h6v5H3zM11 4h6v5h-6zM3 11h6v5H3zM11 11h6v5h-6z",
  group: "M3 5h5l2 2h7v9H3z",
  keys: "M2 5h16v10H2zM5.5 8.5h.1M8.5 8.5h.1M11.5 8.5h.1M14.5 8.5h.1M7 12h6",
  less: "M4 10h12",
  more: "M4 10a.6.6 0 101.2 0A.6.6 0 104 10M9.4 10a.6.6 0 101.2 0 .6.6 0 10-1.2 0M14.8 10a.6.6 0 101.2 0 .6.6 0 10-1.2 0",
  muted: "M3 8h3l4-3.5v11L6 12H3zM13.5 8l4 4M17.5 8l-4 4",
  next: "M5 5l7 5-7 5zM15 5v10",
  panel: "M3 4h14v12H3zM12 4v12",
  pause: "M7 4.5v11M13 4.5v11",
  picture: "M3 4h14v12H3zM3 13.5L7.5 9l4 4 2-2 3.5 3.5M13 7.3v.2",
  play: "M6 4l10 6-10 6z",
  previous: "M15 5l-7 5 7 5zM5 5v10",
  search: "M3.5 9a5.5 5.5 0 1011 0 5.5 5.5 0 10-11 0M13 13l4 4",
  sound: "M3 8h3l4-3.5v11L6 12H3zM13 7.5a3.5 3.5 0 010 5M15 5a7 7 0 010 10",
  theme: "M16.5 11.5A6.7 6.7 0 118.5 3.5a5.7 5.7 0 008 8z",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.ariaHidden = "true";
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
