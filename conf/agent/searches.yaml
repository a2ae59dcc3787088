instructions: "The most searches that you can make: {searches}."
tools:
  - name: search_memory
    description: Search your memory, and get the passages that match best.
    parameters:
      type: object
      properties:
        query: {type: string, description: "A question, or a few words."}
      required: [query]
