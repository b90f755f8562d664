import litellm

from sas_openml import Router

router = Router.load("model")
deployments = [
    {
        "model_name": name,
        "litellm_params": {"model": f"openai/{name}", "mock_response": f"Hello from {name}"},
    }
    for name in [*router.algorithms, "private"]
]
# If an algorithm fails, the others are tried in turn, the best first.
fallbacks = [
    {name: [other for other in router.algorithms if other != name]} for name in router.algorithms
]
llm = litellm.Router(model_list=deployments, fallbacks=fallbacks)


def group_for(model, messages):
    """Route "auto" by the user's last message, and leave every other model group as it is."""
    if model != "auto":
        return model
    asked = [message["content"] for message in messages if message["role"] == "user"]
    prompt = asked[-1] if asked else ""
    if isinstance(prompt, list):
        prompt = "\n".join(part["text"] for part in prompt if part["type"] == "text")
    return router.choose(prompt) if prompt else router.algorithms[0]


messages = [{"role": "user", "content": "Write a sonnet with a rhyme."}]
reply = llm.completion(group_for("auto", messages), messages)
print(reply.choices[0].message.content)
