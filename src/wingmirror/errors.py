"""The errors that are meant to be read by a person."""


class WingmirrorError(Exception):
    """Something that the user can mend. The message is one line: the cause, then the mend."""


class ProtocolError(WingmirrorError):
    """The other end of a connection sent something that the protocol does not allow."""
