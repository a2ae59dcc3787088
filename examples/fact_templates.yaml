# Fact templates for a shop. docs/reference/planted-facts.md describes the keys.
- subject: my loyalty card number
  paraphrase: the ID with which I collect points
  topics: [loyalty]
  say: ["My loyalty card number is {}.", "Please use loyalty card {} for me."]
  distractor: "My husband's loyalty card number is {}."
  values: code
- subject: my preferred courier
  paraphrase: the firm that should bring my parcels
  topics: [courier]
  say: ["My preferred courier is {}."]
  distractor: "My office's preferred courier is {}."
  values: [Swiftpost, Parcelhawk, Northline, Boxrunner]
