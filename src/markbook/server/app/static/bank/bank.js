// @ts-check
// The question bank.

export const bank = { open() {} };
