class Accessibility:
    def __init__(self,*a): pass
    def elements(self): return []
    def terminal_text(self): return ""
