"""`PromptAgent`'s system prompts, under OSWorld's names and in deskgym's words."""

from deskgym.osworld.agents.prompt_agent import system_prompt as _prompt

_PASSWORD = "{CLIENT_PASSWORD}"

SYS_PROMPT_IN_SCREENSHOT_OUT_CODE = _prompt("screenshot", "pyautogui", _PASSWORD)
SYS_PROMPT_IN_SCREENSHOT_OUT_ACTION = _prompt("screenshot", "computer_13", _PASSWORD)
SYS_PROMPT_IN_A11Y_OUT_CODE = _prompt("a11y_tree", "pyautogui", _PASSWORD)
SYS_PROMPT_IN_A11Y_OUT_ACTION = _prompt("a11y_tree", "computer_13", _PASSWORD)
SYS_PROMPT_IN_BOTH_OUT_CODE = _prompt("screenshot_a11y_tree", "pyautogui", _PASSWORD)
SYS_PROMPT_IN_BOTH_OUT_ACTION = _prompt("screenshot_a11y_tree", "computer_13", _PASSWORD)
SYS_PROMPT_IN_SOM_OUT_TAG = _prompt("som", "pyautogui", _PASSWORD)
