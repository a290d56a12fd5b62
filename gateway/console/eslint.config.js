import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["assets/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "prefer-const": "error", "no-var": "error" } },
  {
    files: ["assets/**"],
    languageOptions: { globals: { ...globals.browser, uPlot: "readonly" } },
    rules: {
      // These exist on `window`, so a forgotten import or variable would go unnoticed.
      "no-restricted-globals": ["error", "name", "status", "event", "close", "open", "confirm", "length"],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Build nodes with h(), so that users' text stays text.",
        })),
      ],
    },
  },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
