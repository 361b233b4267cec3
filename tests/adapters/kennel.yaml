# OpenAPI 3.0 as people write it, for the routes of kennel.py that describe a request back.
openapi: 3.0.3
info: {title: Echoes, version: 2026-01-01}
servers: [{url: "https://never-called.invalid"}]
paths:
  /styles/{plain}/{label}/{matrix}:
    parameters:
      - {name: plain, in: path, required: true, schema: {type: array, items: {type: string}}}
    get:
      operationId: echo.styles
      parameters:
        - {name: label, in: path, style: label, explode: true, schema: {type: array}}
        - {name: matrix, in: path, style: matrix, schema: {type: object}}
        - {name: plain, in: query, explode: false, schema: {type: array}}
        - {name: piped, in: query, style: pipeDelimited, schema: {type: array}}
        - {name: deep, in: query, style: deepObject, schema: {type: object}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: on, in: query, schema: {type: boolean}}
        - {name: key, in: query, required: true, schema: {type: string}}
        - {name: X-Note, in: header, schema: {type: string}}
        - {name: session, in: cookie, schema: {type: string}}
        - $ref: "#/components/parameters/Country"
      responses:
        200: {$ref: "#/components/responses/Echo"}
  /walks:
    post:
      requestBody: {$ref: "#/components/requestBodies/Walk"}
      responses:
        200: {$ref: "#/components/responses/Echo"}
        204: {description: Nothing to say}
  /split:
    get:
      responses:
        200: {$ref: "other.yaml#/Reply"}
  /broken:
    get:
      parameters: [{name: nowhere}]
components:
  parameters:
    Country: {name: country, in: query, schema: {type: string, enum: [NO, SE, 12:30, 2026-01-01]}}
  requestBodies:
    Walk:
      required: true
      content:
        application/xml: {}
        application/json-patch+json: {schema: {type: array}}
        application/merge-patch+json: {schema: {$ref: "#/components/schemas/Walk"}}
  responses:
    Echo:
      description: The request
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [absent]
            properties:
              name: {type: string, enum: [PUT]}
              target: {type: string}
  schemas:
    Walk:
      type: object
      required: [id, km]
      properties:
        id: {type: integer, readOnly: true}
        km: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1e2}
        nullable: {type: string, enum: [a], nullable: true}
        next:
          allOf:
            - $ref: "#/components/schemas/Walk"
            - required: [id]
        pace:
          oneOf: [{type: object}, {type: object, properties: {fast: {type: boolean}}}]
          discriminator: {propertyName: kind}
