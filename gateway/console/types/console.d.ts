/** What an element can hold. Strings become text nodes; what is absent or false is left out. */
type Child = Node | string | null | undefined | false | Child[];

/** An element's attributes. A function listens to the event that its name spells, such as `onclick`. */
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>;

/** A form's controls by name. An unticked checkbox is empty. */
type Values = Record<string, string>;

/** A job's options by name. One that can be repeated is a list, and a blank one is not given. */
type Options = Record<string, string | string[]>;

/** What the parts of the upload form share. */
interface Upload {
  draft: import("../assets/upload/draft.js").Draft;
  /** The last preview that could read the file. */
  file: import("../assets/lib/observable.js").Observable<Api.Preview | null>;
  signal: AbortSignal;
}

/** One visit to a page. */
interface Visit {
  /** What the address names after its section: a key, a campaign, a recipient or a job. */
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
