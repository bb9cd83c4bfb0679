# The web process and the workers of docker-compose.yml. Debian 13 is the first whose bubblewrap has overlays.
FROM python:3.11-slim-trixie AS build
COPY requirements/run.txt /source/run.txt
RUN python -m venv /opt/patchmill \
 && /opt/patchmill/bin/pip install --no-cache-dir --require-hashes --requirement /source/run.txt
COPY . /source
RUN /opt/patchmill/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.11-slim-trixie
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
    bubblewrap build-essential ca-certificates default-jdk-headless git maven openssh-client pkg-config tzdata \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 1000 patchmill \
 && install --directory --owner patchmill --group patchmill --mode 700 /data
# It fetches Node, Go, Rust, and other versions of Python and Java, when a repository first needs them.
COPY --from=mambaorg/micromamba:2.3.2-debian12-slim /bin/micromamba /usr/local/bin/micromamba
COPY --from=build /opt/patchmill /opt/patchmill
# Last, so that a repository's Python is the image's and not patchmill's own.
ENV PATH=$PATH:/opt/patchmill/bin PATCHMILL_HOME=/data PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /home/patchmill
EXPOSE 8000
CMD ["patchmill", "serve", "--no-worker", "--host", "0.0.0.0"]
