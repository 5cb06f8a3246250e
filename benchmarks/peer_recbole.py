"""Train a RecBole model at its defaults on one thread, in RecBole's own environment. deep_peers.py runs this.

    python peer_recbole.py FOLDER MODEL CPU_SECONDS

FOLDER/train holds train.inter and the graph. Scores of all users and items are saved five times on the way.
"""

import os
import sys
import time

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset
from recbole.data.interaction import Interaction
from recbole.data.utils import create_samplers, get_dataloader
from recbole.utils import get_model, init_seed

folder = sys.argv[1]
name = sys.argv[2]
budget = float(sys.argv[3])
os.chdir(folder)
del sys.argv[1:]  # RecBole reads them too
torch.set_num_threads(1)
keys = {"data_path": ".", "eval_args": {"split": {"RS": [1, 0, 0]}, "order": "TO", "group_by": "user"}}
keys["load_col"] = {"inter": ["user_id", "item_id", "timestamp"]}
if name == "RippleNet":
    keys["load_col"] |= {"kg": ["head_id", "relation_id", "tail_id"], "link": ["item_id", "entity_id"]}
    keys["filter_inter_by_user_or_item"] = False
if name != "RippleNet":
    keys["train_neg_sample_args"] = None if name == "BERT4Rec" else {"distribution": "uniform", "sample_num": 4}
config = Config(name, "train", config_dict=keys)
init_seed(0, True)
dataset = create_dataset(config)
histories = dataset.inter_feat.sort_values("timestamp", kind="stable").groupby("user_id")["item_id"].agg(list)
parts = dataset.build()
sampler = create_samplers(config, dataset, parts)[0]
loader = get_dataloader(config, "train")
if name == "RippleNet":  # it trains on the ratings alone, as RecBole's own trainer has it
    from recbole.data.dataloader import TrainDataLoader as loader
batches = loader(config, parts[0], sampler, shuffle=True)
model = get_model(name)(config, parts[0])
optimiser = torch.optim.Adam(model.parameters(), config["learning_rate"])


def scores_of(user):
    last = histories[user][-config["MAX_ITEM_LIST_LENGTH"] :] if name == "BERT4Rec" else []
    fields = {"user_id": [user], "item_id_list": [last + [0] * (50 - len(last))], "item_length": [len(last)]}
    return model.full_sort_predict(Interaction({key: torch.tensor(value) for key, value in fields.items()})).flatten()


def save(step):
    model.eval()
    with torch.no_grad():
        scores = torch.stack([scores_of(user) for user in histories.index])[:, 1:].numpy()
    users = dataset.id2token("user_id", list(histories.index))
    items = dataset.field2id_token["item_id"][1:]
    np.savez(f"{name}-{step}.npz", scores=scores, users=users.astype(str), items=items.astype(str))
    model.train()


spent = 0.0
saved = 0
epochs = []
while spent < budget:
    before = spent
    clock = time.process_time()
    for batch in batches:
        optimiser.zero_grad()
        model.calculate_loss(batch).backward()
        optimiser.step()
        spent += time.process_time() - clock
        if name != "NeuMF" and spent > (saved + 1) * budget / 5:
            saved += 1
            save(saved)
        if saved == 5:
            break
        clock = time.process_time()
    else:
        epochs.append(spent - before)
print(np.median(epochs) if epochs else "nan")
