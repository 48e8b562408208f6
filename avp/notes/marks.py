"""The characters that stand for every kind of tick box and bullet, and for one that was lost in decoding."""

EMPTY_BOX, TICKED_BOX, TICK, CROSS, BULLET, LOST = "☐", "☒", "✓", "✗", "•", "\ufffd"
