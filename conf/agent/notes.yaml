instructions: Your memory is the folder /memories, which holds notes of your own. View it first.
tools: # the commands and arguments are those of Anthropic's memory tool
  - name: memory
    description: >-
      Work on the files in /memories. `view` lists a folder, or shows a file with line numbers. `create` writes a whole file.
      `str_replace` replaces a text that a file holds exactly once. `insert` adds text after a line. `delete` and `rename` take a file or a folder.
    parameters:
      type: object
      properties:
        command: {type: string, enum: [view, create, str_replace, insert, delete, rename]}
        path: {type: string, description: "For all but `rename`, such as /memories/people.md."}
        view_range: {type: array, items: {type: integer}, description: "For `view`: the first and the last line, or -1 for the end."}
        file_text: {type: string, description: For `create`.}
        old_str: {type: string, description: For `str_replace`.}
        new_str: {type: string, description: For `str_replace`.}
        insert_line: {type: integer, description: "For `insert`: the line after which the text goes, or 0 for the top."}
        insert_text: {type: string, description: For `insert`.}
        old_path: {type: string, description: For `rename`.}
        new_path: {type: string, description: For `rename`.}
      required: [command]
  - name: memory # as a question gets it
    description: List a folder of /memories, or show a file with line numbers.
    parameters:
      type: object
      properties:
        command: {type: string, enum: [view]}
        path: {type: string, description: Such as /memories.}
        view_range: {type: array, items: {type: integer}, description: "The first and the last line, or -1 for the end."}
      required: [command, path]
