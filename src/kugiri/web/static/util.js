// Helpers that do not depend on the DOM.

// The integers from `start` up to, but not including, `end`.
export const range = (start, end) => Array.from({ length: Math.max(end - start, 0) }, (_, index) => start + index);

export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

export const sortUnique = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);

// API offsets count code points, whereas string indices count UTF-16 code units. `chars` is `[...text]`.
export const sliceText = (chars, start, end) => chars.slice(start, end).join("");
