"""The grading methods, one module each. `grading.scorer` finds them by their file names, and says what each holds."""
