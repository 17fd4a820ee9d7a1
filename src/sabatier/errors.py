"""The one exception that users are meant to see."""


class SabatierError(ValueError):
    """A fault in the user's input. The message names the cause and, if known, the mend."""
