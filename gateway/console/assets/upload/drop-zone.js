import { h } from "../lib/dom.js";
import { icon } from "../ui/icons.js";
import { EXTENSIONS } from "./source.js";

/** @param {(files: File[]) => void} onFiles */
export function dropZone(onFiles) {
  const picker = h("input", { type: "file", class: "unseen", accept: EXTENSIONS.join(",") });
  picker.onchange = () => {
    onFiles([...(picker.files ?? [])]);
    picker.value = "";
  };
  const zone = h(
    "label",
    "drop-zone state",
    picker,
    h("span", "emblem", icon("upload")),
    h("strong", {}, "Drop a file here"),
    h(
      "span",
      "muted",
      "Your customers or your URLs, as CSV, Excel, JSON or a plain list. You see the result before any link is made.",
    ),
    h("span", "button primary", "Choose a file"),
  );
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    onFiles([...(event.dataTransfer?.files ?? [])]);
  };
  return zone;
}
