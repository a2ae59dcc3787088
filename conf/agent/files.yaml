instructions: Your memory is a folder with one file for each session. Each line of a file is one message.
tools:
  - name: list_files
    description: List the files in order, each with its date and its number of lines.
    parameters:
      type: object
      properties:
        start: {type: integer, description: The number of the first file to list. The default is 1.}
  - name: search_files
    description: >-
      Find the lines that hold all the words of a query, in any order or case, also inside longer words.
      Separate alternatives with |, as in "dentist | tooth doctor". Each line comes with its file and its number.
    parameters:
      type: object
      properties:
        query: {type: string}
        start: {type: integer, description: The number of the first match to show. The default is 1.}
      required: [query]
  - name: read_file
    description: Read a file, or a range of its lines.
    parameters:
      type: object
      properties:
        path: {type: string, description: The name of the file.}
        start: {type: integer, description: The first line. The default is 1.}
        end: {type: integer, description: The last line. The default is the end of the file.}
      required: [path]
