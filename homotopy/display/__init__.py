"""One document model, shown as text, HTML or LaTeX. It knows nothing of the lasso."""
