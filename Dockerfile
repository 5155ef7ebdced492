FROM debian:12 AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /source
COPY . .
RUN make package

FROM debian:12-slim
RUN --mount=type=bind,from=build,source=/source/dist,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/assay_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --home-dir /data --no-create-home assay \
    && install -d -o 1000 -g 1000 -m 0700 /data
USER 1000
ENV ASSAY_HOME=/data ASSAY_HOST=0.0.0.0
VOLUME /data
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["assay"]
CMD ["--http"]
