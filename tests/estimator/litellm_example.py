import litellm
from litellm.router import CustomRoutingStrategyBase

from sas_openml import Router

router = Router.load("model")
deployments = {
    name: {
        "model_name": "auto",
        "litellm_params": {"model": f"openai/{name}", "mock_response": f"Hello from {name}"},
        "model_info": {"id": name},
    }
    for name in router.algorithms
}


class ByPrompt(CustomRoutingStrategyBase):
    def get_available_deployment(self, model, messages=None, *args, **kwargs):
        return deployments[router.choose(messages[-1]["content"])]

    async def async_get_available_deployment(self, *args, **kwargs):
        return self.get_available_deployment(*args, **kwargs)


llm = litellm.Router(model_list=list(deployments.values()))
llm.register_plugin(ByPrompt())
reply = llm.completion("auto", [{"role": "user", "content": "Write a sonnet with a rhyme."}])
print(reply.choices[0].message.content)
