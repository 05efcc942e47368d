# Untested: it has not been run on a Docker engine. See docs/how-to/team.md.
FROM python:3.12-slim

RUN useradd --create-home keepwell
COPY pyproject.toml README.md LICENSE /src/
COPY src /src/src
RUN pip install --no-cache-dir /src

USER keepwell
# The model goes into the image, so that a container starts without the network.
RUN python -c "from keepwell.inference.onnx import OnnxEncoder; OnnxEncoder().encode_query('ready')"

EXPOSE 8470
ENTRYPOINT ["keepwell"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8470"]
