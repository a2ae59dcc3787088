"""Writes a substitute for Hindsight's own reranker into a folder: ms-marco-MiniLM-L6-v2, converted to ONNX.

It runs in Hindsight's environment, with the package onnx. It builds the graph by hand, to do without PyTorch.
"""

import json
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from onnx import TensorProto, helper, numpy_helper, save
from safetensors.numpy import load_file

INPUTS = ("input_ids", "token_type_ids", "attention_mask")
folder = Path(sys.argv[1])
snapshot_download("cross-encoder/ms-marco-MiniLM-L6-v2", allow_patterns=["*.json", "*.safetensors"], local_dir=folder)
weights, config = load_file(folder / "model.safetensors"), json.loads((folder / "config.json").read_text())
heads, size = config["num_attention_heads"], config["hidden_size"]
nodes, constants = [], []


def op(kind, *inputs, **attributes):
    names = []
    for value in inputs:
        if not isinstance(value, str):
            constants.append(numpy_helper.from_array(np.asarray(value), value := f"c{len(constants)}"))
        names.append(value)
    nodes.append(helper.make_node(kind, names, [f"n{len(nodes)}"], **attributes))
    return nodes[-1].output[0]


def dense(x, name):
    return op("Add", op("MatMul", x, weights[f"{name}.weight"].T), weights[f"{name}.bias"])


def norm(x, name):
    scale, bias = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
    return op("LayerNormalization", x, scale, bias, epsilon=config["layer_norm_eps"])


def embedded(kind, ids):
    return op("Gather", weights[f"bert.embeddings.{kind}_embeddings.weight"], ids)


def by_head(x, name, order):
    return op("Transpose", op("Reshape", dense(x, name), [0, 0, heads, size // heads]), perm=order)


places = op("Range", 0, op("Gather", op("Shape", "input_ids"), 1), 1)
x = op("Sum", embedded("word", "input_ids"), embedded("token_type", "token_type_ids"), embedded("position", places))
x = norm(x, "bert.embeddings")
hidden = op("Where", op("Equal", op("Unsqueeze", "attention_mask", [1, 2]), 0), np.float32(-1e9), np.float32(0))
for layer in (f"bert.encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
    query, value = (by_head(x, f"{layer}.attention.self.{part}", [0, 2, 1, 3]) for part in ("query", "value"))
    scores = op("MatMul", query, by_head(x, f"{layer}.attention.self.key", [0, 2, 3, 1]))
    scores = op("Softmax", op("Add", op("Mul", scores, np.float32((size // heads) ** -0.5)), hidden))
    mixed = op("Reshape", op("Transpose", op("MatMul", scores, value), perm=[0, 2, 1, 3]), [0, 0, size])
    x = norm(op("Add", x, dense(mixed, f"{layer}.attention.output.dense")), f"{layer}.attention.output")
    inner = op("Gelu", dense(x, f"{layer}.intermediate.dense"))
    x = norm(op("Add", x, dense(inner, f"{layer}.output.dense")), f"{layer}.output")
logits = dense(op("Tanh", dense(op("Gather", x, 0, axis=1), "bert.pooler.dense")), "classifier")

inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["pairs", "tokens"]) for name in INPUTS]
output = helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["pairs", 1])
graph = helper.make_graph(nodes, "substitute", inputs, [output], constants)
(folder / "onnx").mkdir(exist_ok=True)
save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), folder / "onnx/model.onnx")
