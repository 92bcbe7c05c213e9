"""Quantises a Llama model with llama.cpp, and lets that measure what it loses."""

import json
import re
import subprocess
import time
from pathlib import Path

from shrinking import PIECE, PIECES

# The names of a block's tensors on the Hugging Face hub, and in llama.cpp.
NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in "qkv"},
    "self_attn.o_proj": "attn_output",
    **{f"mlp.{part}_proj": f"ffn_{part}" for part in ("gate", "up", "down")},
}


def write_gguf(source: str, path: Path) -> None:
    """For a model with a tied table and SmolLM's tokenizer, in float32."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config, tokenizer = (
        json.loads(Path(hf_hub_download(source, name)).read_text()) for name in ("config.json", "tokenizer.json")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get))
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(hf_hub_download(source, "model.safetensors")).items():
        weights = tensor.float().numpy()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and not halves
            weights = weights.reshape(-1, 2, head // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(re.sub("|".join(NAMES), lambda part: NAMES[part[0]], name), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()


def call(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace", check=True)
    return done.stdout + done.stderr


def measure(source: str, given: Path, unseen: Path, forms: list[str], folder: Path) -> str:
    """As JSON, for each form: its bytes, its divergence, the first choices kept and the seconds that it takes to make."""
    exact, small, importance, scores = (folder / name for name in ("f32.gguf", "small.gguf", "imatrix.gguf", "scores"))
    write_gguf(source, exact)
    start = time.perf_counter()
    call("llama-imatrix", "-m", exact, "-f", given, "-c", PIECE, "--chunks", 32, "-o", importance)
    calibrating = time.perf_counter() - start
    judge = ["llama-perplexity", "-f", unseen, "-c", PIECE, "--chunks", PIECES, "--kl-divergence-base", scores]
    call(*judge, "-m", exact)
    found = {}
    for form in forms:
        start = time.perf_counter()
        call("llama-quantize", "--imatrix", importance, exact, small, form)
        seconds = calibrating + time.perf_counter() - start
        # On larger batches it would compute in float32, which no decoding does.
        report = call(*judge, "-m", small, "--kl-divergence", "-ub", 16)
        kl, top1 = (float(re.findall(rf"{label}: +([\d.]+)", report)[0]) for label in ("Mean +KLD", "Same top p"))
        found[form] = {"bytes": small.stat().st_size, "kl": kl, "top1": top1 / 100, "seconds": seconds}
    return json.dumps(found)
