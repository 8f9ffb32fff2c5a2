"""The app of `markbook review`: parsing requests and rendering the book, and no more."""
