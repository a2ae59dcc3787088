defaults: [dense, _self_]
keyword_weight: 0.5
