"""What rounding leaves in doubt: is it zero, is it tied, is it dependent?"""
