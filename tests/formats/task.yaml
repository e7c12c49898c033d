id: formats/two-notes
domain: formats
instruction: Copy start.txt to a.txt, and then write two to b.txt.
initial_state: state-1.tar.gz
eval:
  - {name: first, type: file_content, path: ~/a.txt, expected: one, weight: 1}
  - {name: second, type: file_content, path: ~/b.txt, expected: two, weight: 1, after: first}
solution:
  - import shutil; shutil.copy('start.txt', 'a.txt')
  - print('two', file=open('b.txt', 'w'), flush=True)
