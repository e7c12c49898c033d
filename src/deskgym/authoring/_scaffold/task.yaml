id: "DOMAIN/NAME"
instruction: We have run out of coffee. Add that at the end of the open shopping list, and save it.
files:
  Documents/shopping.txt: "apples\nbread\n"
config:
  - type: open
    parameters: {path: /home/user/Documents/shopping.txt}
eval:
  type: file_content
  path: Documents/shopping.txt
  matches: '(?i)\Aapples\nbread\n+coffee\Z'
solution:
  - hotkey('ctrl', 'end')
  - type('\ncoffee')
  - hotkey('ctrl', 's')
  - wait(window='*shopping.txt', gone=True)
alternatives:
  - name: with a capital letter
    files: {Documents/shopping.txt: "apples\nbread\nCoffee\n"}
near_misses:
  - name: another item is lost
    files: {Documents/shopping.txt: "apples\ncoffee\n"}
