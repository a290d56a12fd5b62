import { download, send } from "../api/client.js";
import { h } from "../lib/dom.js";
import { withoutScheme } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { dialog } from "../ui/dialogs.js";
import { toast } from "../ui/toast.js";
import { linkPath } from "./locate.js";

/** @param {import("./locate.js").Located} link */
export async function qrDialog(link) {
  const path = `${linkPath(link)}/qr`;
  const query = { domain: link.domain, size: 1024 };
  const response = await send("GET", path, { query: { ...query, format: "png" } });
  const picture = await response.blob();
  const src = URL.createObjectURL(picture);

  /** @param {string} format */
  const save = (format) =>
    button(format.toUpperCase(), () => download(path, { ...query, format }, `${link.key}.${format}`), {
      icon: "download",
    });
  const copyPicture = async () => {
    await navigator.clipboard.write([new ClipboardItem({ "image/png": picture })]);
    toast("Copied");
  };
  const element = dialog(
    "QR code",
    h(
      "div",
      "qr",
      h("img", { src, alt: `QR code of ${link.shortUrl}` }),
      h("strong", {}, withoutScheme(link.shortUrl)),
      h(
        "div",
        "row",
        isSecureContext && button("Copy image", copyPicture, { icon: "copy" }),
        save("png"),
        save("svg"),
      ),
    ),
  );
  element.classList.add("narrow");
  element.addEventListener("close", () => URL.revokeObjectURL(src));
}
