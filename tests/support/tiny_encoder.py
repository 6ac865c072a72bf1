"""A tiny Hugging Face encoder with random weights, whose vocabulary covers the synthetic treebank."""

import torch
import transformers

CHARACTERS = "がを甲乙丙氏君亀の子鳥草花見居得寝るた。abc"
# 氏が spans a word boundary.
LONGER_SUBWORDS = ["##氏が", "##の子"]


def save_tiny_encoder(directory, family="bert"):
    """Its window has 28 subwords."""
    subwords = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS, *LONGER_SUBWORDS]
    subwords += [f"##{character}" for character in CHARACTERS]
    vocabulary = {subword: index for index, subword in enumerate(subwords)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False, tokenize_chinese_chars=False)
    tokenizer.save_pretrained(directory)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    if family == "distilbert":
        sizes["hidden_dim"] = sizes.pop("intermediate_size")
    if family == "deberta-v2":
        sizes |= {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 8}
        sizes |= {"share_att_key": True, "norm_rel_ebd": "layer_norm"}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(subwords), pad_token_id=0, max_position_embeddings=32, initializer_range=0.1, **sizes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(directory)
    return str(directory)
