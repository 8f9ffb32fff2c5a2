// @ts-check
// The course's tests.

export const tests = { open() {} };
