"""The presenter of information planes: the code to use, the scores, the rows, and several runs together."""
