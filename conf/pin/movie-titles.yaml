# The titles behind MovieRec's ids.
url: https://raw.githubusercontent.com/aorogat/MASBench/f465aeab87d56a0853d74dcd261ea3c24dcf9e6b/single_agent/memory/benchmark/entity2id.json
sha256: d5f4f75fa4c722e2f51661c0cd6c2c44a1ac8cecda5fb7a3b1454deac4f1da9b
