from morphlm.rescoring.nbest.table import Rows, Vector

def envelopes(heights: Vector, slopes: Vector, starts: Rows) -> tuple[Rows, Vector, Rows, Rows]:
    """Follow the highest of each sentence's lines, height + step * slope, as the step grows from minus infinity.

    Returns the first such row of each sentence, and for each change its step, the row before and the row after.
    """
