"""Shared by the examples: where a figure goes."""

import sys

import matplotlib.pyplot as plt


def show(figure):
    """Save to the file named on the command line. Without one, open a window if possible."""
    if sys.argv[1:]:
        figure.savefig(sys.argv[1], dpi=90)
    elif figure.canvas.required_interactive_framework:
        plt.show()
    else:
        print(f"\nTo save the figure, run: python {sys.argv[0]} figure.png")
