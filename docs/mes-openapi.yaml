openapi: 3.1.0
info:
  title: What linesvc asks of an MES
  version: "1"
security:
  - token: []
paths:
  /expectations:
    get:
      summary: What one tire should carry
      parameters:
        - {name: partId, in: query, required: true, description: The barcode, schema: {type: string}}
      responses:
        "200":
          description: The expectation, in at most 64 KiB
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Expectation"}
        "401": {description: The token is refused}
        "404": {description: The barcode is unknown}
  /results:
    post:
      summary: Store one result, or replace the one with the same resultId
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Result"}
      responses:
        2XX:
          description: Stored, now or earlier
          content:
            application/json:
              schema:
                type: object
                required: [resultId]
                properties:
                  resultId: {type: string}
        "401": {description: The token is refused; the report is sent again}
        "409": {description: "With the resultId, as under 2XX: stored earlier. Else as 4XX"}
        "429": {description: Busy; the report is sent again after Retry-After seconds if given}
        4XX: {description: This report is refused; it is kept and others go on}
        5XX: {description: The report is sent again}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Expectation:
      type: object
      description: Names are read in any case, with or without underscores.
      required: [partId, productId, marks]
      properties:
        partId: {type: string, description: The barcode asked for; case and padding may differ}
        productId: {type: string, maxLength: 200}
        marks:
          type: array
          maxItems: 16
          description: Empty if the tire must carry no mark
          items:
            type: object
            required: [color, shape]
            properties:
              color: {type: string, maxLength: 40, description: An ink of the station's recipe}
              shape: {enum: [solid_circle, hollow_circle, square, triangle]}
              side: {enum: [outer, inner], description: A station with a side expects only its own}
        angleDeg:
          type: [number, "null"]
          minimum: 0
          maximum: 360
          description: Between the first two marks, either way round
        size:
          type: [object, string, "null"]
          description: Three lengths, or a metric size such as 205/55R16
          required: [outerDiameterMm, rimDiameterMm, widthMm]
          properties:
            outerDiameterMm: {type: number, exclusiveMinimum: 0, maximum: 5000}
            rimDiameterMm: {type: number, exclusiveMinimum: 0, maximum: 5000}
            widthMm: {type: number, exclusiveMinimum: 0, maximum: 5000}
    Result:
      type: object
      description: Every field is always present. Later releases may add fields.
      properties:
        resultId: {type: string, format: uuid}
        creationTime: {type: string, format: date-time, description: UTC}
        stationId: {type: string}
        side: {enum: [outer, inner, null], description: The sidewall that this station sees}
        partId: {type: string, description: The barcode; empty after a no-read}
        productId: {type: [string, "null"]}
        recipeId: {type: string}
        modelId: {type: [string, "null"]}
        softwareVersion: {type: string}
        isSimulated: {type: boolean, description: Made with a simulated device; not a real result}
        isChallenge: {type: boolean, description: A known tire that tests the station; not production}
        plcBootCount: {type: integer}
        tireNumber: {type: integer}
        verdict: {enum: [PASS, REJECT, UNINSPECTED]}
        reasons:
          type: array
          description: The names in the table of reason codes in plc.md
          items: {type: string}
        summary: {type: string, description: The same in words}
        route: {enum: [released, diverted, bypassed, divert_failed, unknown]}
        releasedBefore:
          type: [string, "null"]
          format: date-time
          description: When this barcode was last released, if it is now released again
        accepted:
          type: [object, "null"]
          description: What a person has accepted on this tire after a repair. With it, a PASS may have a defect
          properties:
            by: {type: string, description: The name as typed}
            user: {type: string, description: The operating system's user}
            time: {type: string, format: date-time}
            reason: {type: string}
            findings: {type: string, description: In words}
            resultId: {type: string, description: The attempt in which they were found}
        marks:
          type: [array, "null"]
          description: Null if no picture was analyzed
          items:
            type: object
            properties:
              color: {type: string}
              shape: {enum: [solid_circle, hollow_circle, square, triangle, unknown]}
              completeness: {type: [number, "null"], minimum: 0, maximum: 100}
              level: {type: integer, minimum: 1, maximum: 5}
              qualified: {type: boolean}
              sizeMm: {type: [number, "null"]}
              bearingDeg: {type: [number, "null"]}
        surfaceEnforced: {type: boolean, description: False if a crack would not have diverted it}
        surfaceState: {enum: [ok, defect, unchecked]}
        surface:
          type: [object, "null"]
          description: Null exactly when surfaceState is unchecked
          properties:
            defective: {type: boolean}
            score: {type: [number, "null"]}
            threshold: {type: number}
            coverage: {type: [number, "null"], minimum: 0, maximum: 1}
            mold: {type: [string, "null"], description: The mold that it was compared with}
            moldName: {type: [string, "null"], description: "What people call it, or else its ID"}
            newMold: {type: boolean, description: The model knew no mold like it}
            shapeSeen: {type: boolean, description: Only then were blisters looked for. It takes several lights}
            regions:
              type: array
              description: Boxes in the picture's pixels
              items:
                type: object
                properties:
                  x: {type: integer}
                  y: {type: integer}
                  width: {type: integer}
                  height: {type: integer}
                  score: {type: number}
                  kind: {enum: [crack, crack_field, hole, missing_rubber, foreign_matter, blister, strange_relief, strange_ink]}
                  sizeMm: {type: [number, "null"], description: Its length}
                  bearingDeg: {type: [number, "null"], description: "0 to the right, 90 downward"}
                  clock: {type: [integer, "null"], minimum: 1, maximum: 12}
