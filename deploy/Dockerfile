# From the repository's root: docker build --file deploy/Dockerfile --tag tokgate .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOTOOLCHAIN=auto go build -trimpath -o /tokgate ./cmd/tokgate

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /tokgate /tokgate
USER 65532:65532
ENTRYPOINT ["/tokgate"]
