"""Can the lasso find the right variables?"""
