"""Holds requests and answers against the server's own OpenAPI document."""

from typing import Any

from jsonschema import Draft202012Validator

from .client import Client, Response


class Document:
    def __init__(self, client: Client) -> None:
        self.json = client.get("v1/openapi.json").expect(200).json()
        self.operations = {
            f"{method.upper()} {path[1:]}": operation
            for path, methods in self.json["paths"].items()
            for method, operation in methods.items()}
        self.other_routes = {route.replace(" /", " ").replace("...", "")
                             for route in self.json["x-other-routes"]}

    def resolve(self, node: Any) -> Any:
        """What a reference stands for; anything else as it is."""
        if "$ref" not in node:
            return node

        _, _, section, name = node["$ref"].split("/")
        return self.json["components"][section][name]

    def validate(self, value: Any, schema: Any) -> None:
        """Also fails on a member that the schema does not name."""
        Draft202012Validator(self.closed(schema)).validate(value)

    def closed(self, schema: Any) -> Any:
        """The schema without references or allOf, and with no room to add."""
        schema = dict(self.resolve(schema))

        if "allOf" in schema:
            parts = [self.closed(part) for part in schema["allOf"]]

            return {"type": "object", "additionalProperties": False,
                    "required": [name for part in parts
                                 for name in part["required"]],
                    "properties": {name: member for part in parts for
                                   name, member in part["properties"].items()}}

        if "properties" in schema:
            schema["additionalProperties"] = False
            schema["properties"] = {
                name: self.closed(member)
                for name, member in schema["properties"].items()}
        if "items" in schema:
            schema["items"] = self.closed(schema["items"])
        if "anyOf" in schema:
            schema["anyOf"] = [self.closed(one) for one in schema["anyOf"]]

        return schema

    def check_request(self, route: str, body: Any) -> None:
        content = self.operations[route]["requestBody"]["content"]
        self.validate(body, content["application/json"]["schema"])

    def check_answer(self, route: str, answer: Response) -> None:
        responses = self.operations[route]["responses"]
        described = self.resolve(
            responses[str(answer.status) if answer.status < 400
                      else "default"])

        if "content" not in described:
            assert answer.body == b""
            return

        content = described["content"][answer.headers.get_content_type()]
        self.validate(answer.json(), content["schema"])
