// Money. The API counts in a currency's smallest unit: cents for euros, but whole yen.

/** @param {string} currency */
const formatOf = (currency) => new Intl.NumberFormat(undefined, { style: "currency", currency });

/** @param {string} currency */
const digitsOf = (currency) => formatOf(currency).resolvedOptions().maximumFractionDigits ?? 2;

/**
 * @param {number} amount In the smallest unit.
 * @param {string} currency
 */
export const money = (amount, currency) => formatOf(currency).format(amount / 10 ** digitsOf(currency));

/**
 * @param {string} text A number as an input holds it, such as `49.90`.
 * @param {string} currency
 */
export function toSmallestUnit(text, currency) {
  const digits = digitsOf(currency);
  const amount = Math.round(Number(text) * 10 ** digits);
  if (!Number.isSafeInteger(amount)) throw new Error("The amount is too large.");
  if (amount / 10 ** digits !== Number(text)) {
    throw new Error(`An amount in ${currency} has ${digits ? `at most ${digits}` : "no"} decimal places.`);
  }
  return amount;
}
