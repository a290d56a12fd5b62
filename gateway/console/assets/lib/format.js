// Numbers and times, the way the user's browser writes them.

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const count = new Intl.NumberFormat().format;
export const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 2 })
  .format;
export const percent = new Intl.NumberFormat(undefined, { style: "percent", maximumFractionDigits: 1 })
  .format;

/** @param {Intl.DateTimeFormatOptions} options */
export function timeFormat(options) {
  const { format } = new Intl.DateTimeFormat(undefined, options);
  return (/** @type {Api.Time | number} */ time) => format(new Date(time));
}

export const dateTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });
export const exactTime = timeFormat({ dateStyle: "medium", timeStyle: "medium" });
export const date = timeFormat({ dateStyle: "medium" });

/**
 * @param {number} amount
 * @param {string} noun
 */
export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {string} name Such as `used_up`. */
export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/**
 * One of the server's messages, with a capital unless it starts with a name such as `longUrl`.
 * @param {string} message
 */
export const capitalised = (message) => message.replace(/^[a-z]+ /, sentence);

/** @param {string} url */
export const withoutScheme = (url) => url.replace(/^https?:\/\//, "");

/** @param {number} bytes */
export function fileSize(bytes) {
  const [size, unit] = bytes < 1e6 ? [Math.max(bytes / 1e3, 0.1), "kilobyte"] : [bytes / 1e6, "megabyte"];
  return size.toLocaleString(undefined, { style: "unit", unit, maximumFractionDigits: 1 });
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return "under a second";
  return seconds < 120 ? plural(Math.round(seconds), "second") : plural(Math.round(seconds / 60), "minute");
}

/**
 * How long ago, or the date if that is more than a day.
 * @param {Api.Time} time
 */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (Math.abs(minutes) <= 1) return "Just now";
  if (minutes < 0 || minutes >= 24 * 60) return date(time);
  return minutes < 60 ? `${minutes} min ago` : `${Math.floor(minutes / 60)} h ago`;
}

/**
 * A moment as a `datetime-local` input holds it.
 * @param {Api.Time | Date | null | undefined} time
 */
export function toLocalInput(time) {
  if (!time) return "";
  const moment = new Date(time);
  return new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** @param {string | undefined} text */
export const fromLocalInput = (text) => (text ? new Date(text).toISOString() : null);
