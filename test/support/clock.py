"""A clock that moves only when a test says so."""


class Clock:
    def __init__(self):
        self.now = 100.0

    def __call__(self):
        return self.now

    @property
    def stamp(self):
        return round(self.now * 1e9)
