"""Write an exercise sheet with its answers, for pdflatex. The argument names the file."""

import sys
from pathlib import Path

import sympy

import homotopy as hp
from homotopy import textbook

SEED = 0  # change it for next year's sheet
QUESTIONS = {
    "leave": r"Find the lasso path. What happens at $\lambda = LAM$?",
    "tie": r"Find the lasso path. Which variables join at $\lambda = LAM$, and why?",
    "rider": r"Find the lasso path. At $\lambda = LAM$, is each variable on the bound active?",
    "many solutions": r"Is $b = COEF$ a solution at $\lambda = LAM$? Is it the only one?",
    "false entry": r"Here $y = Xb$ for $b = COEF$. Does any $\lambda > 0$ give the signs of $b$?",
}
OPENING = r"""\documentclass{article}
\usepackage{amsmath,amssymb,graphicx,longtable}
\begin{document}
\section*{Exercises on the lasso}
Throughout, the objective is $\frac12 \|y - Xb\|^2 + \lambda \|b\|_1$.
"""

exercises, answers = [], []
for number, (has, question) in enumerate(QUESTIONS.items(), 1):
    example = textbook.exercise(has, SEED)
    path = hp.compute_path(*example)
    if has == "many solutions":
        coef = path.at(example.lam).witness
        answer = hp.check_solution(*example, coef, example.lam).explain().latex()
    elif has == "false entry":
        coef = path.coef(0)
        answer = hp.irrepresentable(example.X, coef).explain().latex() + path.latex()
    else:
        coef, answer = (), path.explain().latex()
    question = question.replace("LAM", str(example.lam)).replace("COEF", sympy.latex(tuple(coef)))
    data = rf"\[ X = {sympy.latex(example.X)}, \qquad y = {sympy.latex(example.y)} \]"
    exercises.append(rf"\paragraph{{Exercise {number}.}} {question} {data}")
    answers.append(rf"\section*{{Answer {number}}}" + "\n" + answer)

sheet = Path(sys.argv[1] if len(sys.argv) > 1 else "exercises.tex")
parts = [OPENING, *exercises, r"\newpage", *answers, r"\end{document}"]
sheet.write_text("\n\n".join(parts), encoding="utf-8")
print(f"Wrote {len(exercises)} exercises, with their answers, to {sheet}.")
