/** What an element can hold. Strings become text nodes; what is absent or false is left out. */
type Child = Node | string | null | undefined | false | Child[];

/** An element's attributes. A function listens to the event that its name spells, such as `onclick`. */
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>;

/** A form's controls by name. An unticked checkbox is empty. */
type Values = Record<string, string>;

/** One visit to a page. */
interface Visit {
  /** What the address names after its section: a key, a campaign or a job. */
  id: string;
  query: URLSearchParams;
  /** Aborted when the user leaves. */
  signal: AbortSignal;
}

interface Column<T> {
  label: string;
  cell: (item: T) => Child;
  /** `main` takes the spare width, and `actions` hides its label. */
  kind?: "main" | "number" | "wrap" | "actions";
}
