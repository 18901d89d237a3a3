"""Is this vector a solution, and can the lasso find the right variables?"""
