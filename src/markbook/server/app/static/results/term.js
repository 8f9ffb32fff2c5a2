// @ts-check
// The term's results.

export const term = { open() {} };
