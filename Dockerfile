FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/toolwatch \
    && /opt/toolwatch/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[judge]"

FROM python:3.13-slim
RUN useradd --uid 10001 --no-create-home toolwatch && install -d -o toolwatch -g toolwatch -m 700 /data
COPY --from=build /opt/toolwatch /opt/toolwatch
ENV PATH=/opt/toolwatch/bin:$PATH TOOLWATCH_HOST=0.0.0.0 TOOLWATCH_DATA_DIR=/data
USER 10001
WORKDIR /data
# Holds the embedded database, which is used unless TOOLWATCH_DATABASE_URL is set.
VOLUME /data
EXPOSE 8050 4317 4318
ENTRYPOINT ["toolwatch"]
CMD ["serve"]
